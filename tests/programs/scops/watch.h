/* Each program here names the arrays whose counts are compared with a traced run. One whose name
   has "maybe" in it may be reported as inexact. Any other must be exact, and none may be exact
   with a wrong count. */
#include <stddef.h>

#ifdef TRACED
#ifdef __cplusplus
extern "C"
#endif
    void watch(const char *name, const void *start, size_t bytes, size_t element_bytes);
#define WATCH_AS(name, start, bytes, element) watch(name, start, bytes, sizeof(element))
#else
#define WATCH_AS(name, start, bytes, element) ((void)0)
#endif

#define WATCH(array) WATCH_AS(#array, array, sizeof array, array[0])
#define WATCH2(array) WATCH_AS(#array, array, sizeof array, array[0][0])
#define UNWATCH(name) WATCH_AS(name, NULL, 0, char)
