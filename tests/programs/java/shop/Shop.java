// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.zip.CRC32;

/**
 * A service with all the kinds of call: virtual, recursive, reflective, synchronized, native and
 * through a lambda. It allocates and throws, and new kinds of item keep deoptimising it. With an
 * argument it runs in a virtual thread.
 */
public final class Shop {
	interface Item {
		long price(int count);
	}

	static final class Book implements Item {
		public long price(int count) {
			if (Paths.wanted) Paths.note();
			long sum = 0;
			for (int i = 0; i < count; i++)
				sum += sum % 7 + i;
			return sum;
		}
	}

	static final class Fruit implements Item {
		public long price(int count) {
			if (Paths.wanted) Paths.note();
			return (long)(Math.log(count + 2) * Math.sqrt(count));
		}
	}

	static final class Bundle implements Item {
		public long price(int count) {
			if (Paths.wanted) Paths.note();
			return discount(count % 4, 1, 2, 3, 4, 5, 6, 7);
		}
	}

	static final Item[] ITEMS = { new Book(), new Fruit(), new Bundle() };
	static final Map<String, Long> totals = new HashMap<>();
	static Method auditor;
	static int kinds = ITEMS.length;
	static volatile long sink;

	static long discount(int depth, long a, long b, long c, long d, long e, long f, long g) {
		if (Paths.wanted) Paths.note();
		return depth == 0 ? a + g : discount(depth - 1, b, c, d, e, f, g, a) + 1;
	}

	static List<Integer> parse(String request) {
		if (Paths.wanted) Paths.note();
		List<Integer> counts = new ArrayList<>();
		for (String word : request.split(","))
			counts.add(Integer.parseInt(word));
		return counts;
	}

	static long priceBasket(List<Integer> counts) {
		if (Paths.wanted) Paths.note();
		long sum = 0;
		for (int count : counts)
			sum += ITEMS[count % kinds].price(count);
		return sum;
	}

	static void checkStock(int number) {
		if (Paths.wanted) Paths.note();
		if (number % 64 == 0)
			throw new IllegalStateException("sold out");
	}

	static synchronized void book(String customer, long sum) {
		if (Paths.wanted) Paths.note();
		totals.merge(customer, sum, (old, more) -> {
			if (Paths.wanted) Paths.note();
			return old + more;
		});
	}

	public static long audit(String text) {
		if (Paths.wanted) Paths.note();
		CRC32 sum = new CRC32();
		sum.update(text.repeat(8).getBytes());
		return sum.getValue() + System.nanoTime();
	}

	static long handleRequest(int number) throws Exception {
		if (Paths.wanted) Paths.note();
		String request = number % 97 + "," + number % 89 + ",12," + number % 83;
		long sum = priceBasket(parse(request));
		try {
			checkStock(number);
		} catch (IllegalStateException refused) {
			return 0;
		}
		book("customer " + number % 16, sum);
		return (Long)auditor.invoke(null, request);
	}

	static void serve(boolean yields) throws Exception {
		for (int number = 0;; number = (number + 1) % 100_000_000) {
			sink += handleRequest(number);
			if (Paths.wanted && number == 48)
				Paths.save();
			if (yields && number % 16 == 0)
				Thread.yield();
			if (number % 50_000 == 49)
				kinds = number / 50_000 % ITEMS.length + 1;
		}
	}

	/** From JDK 21 on. */
	static void serveVirtually() throws Exception {
		Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
		((Thread)start.invoke(null, new FutureTask<Void>(() -> {
			serve(true);
			return null;
		}))).join();
	}

	public static void main(String[] arguments) throws Exception {
		auditor = Shop.class.getMethod("audit", String.class);
		if (arguments.length == 0)
			serve(false);
		else
			serveVirtually();
	}
}
