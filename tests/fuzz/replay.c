/* Runs a fuzz target on each named file, and prints the names of those that it survives. */
#include "base/file.h"
#include "target.h"

enum { LARGEST_INPUT = 1 << 20 };

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t size;
        g_autoptr(GError) error = NULL;
        g_autofree char *data = file_read(argv[i], LARGEST_INPUT, &size, &error);
        if (!data) {
            fprintf(stderr, "%s\n", error->message);
            return 1;
        }
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
        puts(argv[i]);
        fflush(stdout);
    }
    return 0;
}
