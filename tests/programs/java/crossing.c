// SPDX-License-Identifier: GPL-2.0-or-later
/* The native methods of shop.Crossing. It declares the little of JNI that it needs. */
#include <stdint.h>

#define GET_STATIC_METHOD_ID 113
#define CALL_STATIC_VOID_METHOD 141

typedef void *(*find_method)(void *env, void *class, const char *name, const char *signature);
typedef void (*call_method)(void *env, void *class, void *method, ...);

void Java_shop_Crossing_enter(void ***env, void *class);
int64_t Java_shop_Crossing_count(void ***env, void *class, int64_t turns, uint8_t notes);

static __attribute__((noinline, used)) int64_t count_in_c(int64_t turns)
{
	volatile int64_t sum = 0;

	while (turns--)
		sum += turns;
	return sum;
}

static void call_java(void ***env, void *class, const char *name)
{
	void *method = ((find_method)(*env)[GET_STATIC_METHOD_ID])(env, class, name, "()V");

	((call_method)(*env)[CALL_STATIC_VOID_METHOD])(env, class, method);
}

void Java_shop_Crossing_enter(void ***env, void *class)
{
	count_in_c(20000);
	call_java(env, class, "callBack");
}

int64_t Java_shop_Crossing_count(void ***env, void *class, int64_t turns, uint8_t notes)
{
	if (notes)
		call_java(env, class, "noted");
	return count_in_c(turns);
}
