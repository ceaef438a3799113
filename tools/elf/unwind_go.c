#include "elf/unwind_builder.h"
bool unwind_add_go(struct unwind_builder *builder) { return false; }
