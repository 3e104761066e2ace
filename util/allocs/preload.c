// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/allocs/preload.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/preload/shared.h"

#define INSTALLED_FOLDER "../lib/datatype-prof"

/* By the program's own place, so that an installed tree can be moved. */
static char *find_library_folder(GError **error)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", error);

	if (!program)
		return NULL;
	g_autofree char *beside = g_path_get_dirname(program);
	g_autofree char *installed = g_canonicalize_filename(INSTALLED_FOLDER, beside);
	const char *folders[] = { beside, installed };

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(folders[i], PRELOAD_LIBRARY, NULL);

		if (!access(path, R_OK))
			return g_strdup(folders[i]);
	}
	error_set(error,
		  "--allocs needs " PRELOAD_LIBRARY " in %s or %s; run make, or make install",
		  beside, installed);
	return NULL;
}

static char **prepend(char **environment, const char *name, const char *item)
{
	const char *old = g_environ_getenv(environment, name);
	g_autofree char *list = g_strjoin(":", item, old && *old ? old : NULL, NULL);

	return g_environ_setenv(environment, name, list, TRUE);
}

char **preload_environment(char *const *environment, const char *address, GError **error)
{
	g_autofree char *folder = find_library_folder(error);

	if (!folder)
		return NULL;
	if (strchr(folder, ':')) {
		error_set(error, "the loader cannot preload from %s, which has a colon; rename it",
			  folder);
		return NULL;
	}
	g_autofree char *path = g_build_filename(folder, PRELOAD_LIBRARY, NULL);
	char **copy = g_strdupv((char **)environment);

	copy = g_environ_setenv(copy, PRELOAD_VARIABLE, address, TRUE);
	/* The loader splits LD_PRELOAD at spaces too, but not its search path. */
	if (strchr(folder, ' '))
		return prepend(prepend(copy, "LD_LIBRARY_PATH", folder), "LD_PRELOAD",
			       PRELOAD_LIBRARY);
	return prepend(copy, "LD_PRELOAD", path);
}

static enum preload_obstacle examine_elf(int fd)
{
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool has_interpreter = false, is_32_bit = gelf_getclass(elf) == ELFCLASS32;
	size_t count = 0;
	GElf_Phdr header;

	if (elf_kind(elf) == ELF_K_ELF)
		elf_getphdrnum(elf, &count);
	for (int i = 0; (size_t)i < count && gelf_getphdr(elf, i, &header); i++)
		has_interpreter |= header.p_type == PT_INTERP;
	elf_end(elf);
	if (count && !has_interpreter)
		return OBSTACLE_STATIC;
	return is_32_bit ? OBSTACLE_32_BIT : OBSTACLE_NONE;
}

enum preload_obstacle preload_obstacle(const char *command)
{
	g_autofree char *path = g_find_program_in_path(command);
	struct stat status;

	if (!path || stat(path, &status))
		return OBSTACLE_NONE;
	if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	    ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
		return OBSTACLE_PRIVILEGED;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return OBSTACLE_NONE;
	enum preload_obstacle obstacle = examine_elf(fd);

	close(fd);
	return obstacle;
}

const char *preload_obstacle_text(enum preload_obstacle obstacle)
{
	static const char *const texts[] = {
		[OBSTACLE_STATIC] = "is statically linked",
		[OBSTACLE_32_BIT] = "is a 32-bit program",
		[OBSTACLE_PRIVILEGED] = "is set-user-ID or set-group-ID",
	};

	return texts[obstacle];
}
