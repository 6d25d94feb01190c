// The Bochs guest's first process: runs the command in /arguments, one word a line, reports its status and powers off.
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { MAX_WORDS = 255 };

int main(void) {
    char *words[MAX_WORDS + 1] = {0}, line[4096];
    FILE *file = fopen("/arguments", "r");
    for (int count = 0; count < MAX_WORDS && fgets(line, sizeof line, file); count++) {
        words[count] = strndup(line, strlen(line) - 1);
    }
    int status = -1;
    // Without the feature, the tests would pass without running the code that needs it.
    if (!__builtin_cpu_supports(FEATURE)) {
        puts("the guest has no " FEATURE);
    } else if (fork() == 0) {
        execv(words[0], words);
        _exit(127);
    } else {
        wait(&status);
    }
    printf("\nguest status %d\n", status);
    fflush(stdout);
    tcdrain(STDOUT_FILENO);
    return reboot(RB_POWER_OFF);
}
