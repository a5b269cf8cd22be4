// Prints what each of libc's ways to list and walk finds below a folder, without the folder's name.
#define _GNU_SOURCE
#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t root_length;
static int flags;

static int visit(const char *path, const struct stat *status, int type, struct FTW *position) {
    const char *name = path + position->base;
    printf("nftw %d: %s %s %d %d %d %d\n", flags, path + root_length, name, position->level, type,
           S_ISDIR(status->st_mode), flags & FTW_CHDIR && type != FTW_DP && !access(name, F_OK));
    if (flags & FTW_ACTIONRETVAL && strcmp(name, "mem_banks") == 0)
        return FTW_SKIP_SUBTREE;
    return 0;
}

static int visit_old(const char *path, const struct stat *status, int type) {
    printf("ftw: %s %d %d\n", path + root_length, type, S_ISDIR(status->st_mode));
    return 0;
}

static int stop_at_file(const char *path, const struct stat *status, int type) {
    (void)path, (void)status;
    return type == FTW_F ? 7 : 0;
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

// The order is fixed, so the lines are numbered.
static void walk_in_order(char *root, int options) {
    FTS *walk = fts_open((char *[]){root, NULL}, options, by_name);
    int line = 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        printf("fts %d, %d: %s %s %d %d %d", options, line++, entry->fts_path + root_length,
               entry->fts_name, entry->fts_level, entry->fts_info,
               access(entry->fts_accpath, F_OK));
        if (entry->fts_info == FTS_D && strcmp(entry->fts_name, "caches") == 0)
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_D && entry->fts_level % 2)
            for (FTSENT *child = fts_children(walk, 0); child; child = child->fts_link)
                printf(" %s", child->fts_name);
        else if (entry->fts_info == FTS_F && !entry->fts_number++)
            fts_set(walk, entry, FTS_AGAIN);
        puts("");
    }
    fts_close(walk);
}

int main(int count, char **arguments) {
    char *root = arguments[count - 1], pattern[4096];
    root_length = strlen(root);
    const int kinds[] = {0, FTW_PHYS, FTW_DEPTH | FTW_MOUNT, FTW_CHDIR, FTW_ACTIONRETVAL};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        printf("nftw gives %d\n", nftw(root, visit, 8, flags = kinds[i]));
    printf("ftw gives %d and %d\n", ftw(root, visit_old, 8), ftw(root, stop_at_file, 8));
    walk_in_order(root, FTS_PHYSICAL);
    walk_in_order(root, FTS_LOGICAL | FTS_SEEDOT);

    glob64_t found;
    (void)snprintf(pattern, sizeof pattern, "%s/*/*/[gi]*", root);
    printf("glob gives %d\n", glob64(pattern, GLOB_MARK, NULL, &found));
    for (size_t i = 0; i < found.gl_pathc; i++)
        printf("glob %zu: %s\n", i, found.gl_pathv[i] + root_length);
    globfree64(&found);

    struct dirent **entries;
    for (int i = scandir(root, &entries, NULL, alphasort); i-- > 0; free(entries[i]))
        printf("scandir %d: %s %d\n", i, entries[i]->d_name, entries[i]->d_type);
    free((void *)entries);
}
