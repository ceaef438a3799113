// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.ReentrantLock;

/** A thread waits for each of a monitor, a lock and work, while the first sleeps 200 times. */
public class Waits {
	private static final Object monitor = new Object();
	private static final ReentrantLock lock = new ReentrantLock();

	static void enterMonitor() {
		synchronized (monitor) {
			System.out.println();
		}
	}

	static void takeLock() {
		lock.lock();
	}

	static void awaitWork() {
		try {
			new LinkedBlockingQueue<Object>().take();
		} catch (InterruptedException e) {
			throw new IllegalStateException(e);
		}
	}

	static void nap() throws InterruptedException {
		Thread.sleep(20);
	}

	public static void main(String[] arguments) throws InterruptedException {
		lock.lock();
		synchronized (monitor) {
			new Thread(Waits::enterMonitor).start();
			new Thread(Waits::takeLock).start();
			new Thread(Waits::awaitWork).start();
			for (int i = 0; i < 200; i++)
				nap();
			Runtime.getRuntime().halt(0);
		}
	}
}
