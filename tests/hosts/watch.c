/* Preloaded into a process and its children: logs every name looked up and every address aimed at, by Python or by a
   native library, and lets only loopback through. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int allowed(const char *host) {
    FILE *log = fopen(LOG, "a");
    fprintf(log, "%s\n", host);
    fclose(log);
    return !strcmp(host, "127.0.0.1") || !strcmp(host, "::1");
}

static int reachable(const struct sockaddr *to) {
    char host[INET6_ADDRSTRLEN];
    if (!to || (to->sa_family != AF_INET && to->sa_family != AF_INET6)) return 1;
    const void *address = to->sa_family == AF_INET ? (const void *)&((const struct sockaddr_in *)to)->sin_addr
                                                   : (const void *)&((const struct sockaddr_in6 *)to)->sin6_addr;
    if (allowed(inet_ntop(to->sa_family, address, host, sizeof host))) return 1;
    errno = ENETUNREACH;
    return 0;
}

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    return host && !allowed(host) ? EAI_FAIL : REAL(getaddrinfo)(host, service, hints, found);
}

int connect(int socket, const struct sockaddr *to, socklen_t size) {
    return reachable(to) ? REAL(connect)(socket, to, size) : -1;
}

ssize_t sendto(int socket, const void *data, size_t length, int flags, const struct sockaddr *to, socklen_t size) {
    return reachable(to) ? REAL(sendto)(socket, data, length, flags, to, size) : -1;
}
