#include "process/listener.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int listener_open(const char *folder, const char *name)
{
    /* The folder's own path may be too long for a socket's address. */
    struct sockaddr_un address = {AF_UNIX};
    int place = open(folder, O_PATH | O_CLOEXEC);
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", place, name);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
                          listen(listener, SOMAXCONN) != 0)) {
        close(listener);
        listener = -1;
    }
    if (place >= 0)
        close(place);
    return listener;
}
