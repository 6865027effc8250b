/* Point T takes BASE + T ms. The third waits while there is a file named hold. */
#include "base.h"

int access(const char *path, int mode);
int creat(const char *path, unsigned mode);
int printf(const char *format, ...);

int main(void)
{
    if (T == 3 && access("hold", 0) == 0)
        creat("held", 0600);
    while (T == 3 && access("hold", 0) == 0)
        continue;
    printf("Time: %d ms\n", BASE + T);
    return 0;
}
