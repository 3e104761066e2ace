// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/draft.h"
#include "util/base/error.h"
#include "util/base/file.h"

#define WINDOW_SIZE (256 << 10)
#define FIFO_WRITER_WAIT_MS 5000

static struct input *input_create(const char *name, int fd)
{
	struct input *input = g_new0(struct input, 1);
	struct stat status;

	input->name = g_strdup(name);
	input->fd = fd;
	input->size = fstat(fd, &status) ? 0 : status.st_size;
	return input;
}

void input_destroy(struct input *input)
{
	if (!input)
		return;
	if (input->fd >= 0)
		close(input->fd);
	g_free(input->name);
	g_free(input->path);
	g_free(input);
}

struct input *input_open_regular(const char *path, GError **error)
{
	int fd = file_open_regular(path, error);

	if (fd < 0)
		return NULL;
	struct input *input = input_create(path, fd);

	input->path = g_strdup(path);
	return input;
}

struct input *input_open_part(const char *name, int fd, u64 start, u64 size, GError **error)
{
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (own < 0) {
		error_set(error, "cannot open %s: %s", name, g_strerror(errno));
		return NULL;
	}
	struct input *input = input_create(name, own);

	input->start = start;
	input->size = size;
	return input;
}

static bool temporary_error(const char *name, GError **error)
{
	return error_set(error,
			 "cannot keep a temporary copy of %s in %s: %s; set TMPDIR to a folder "
			 "with room",
			 name, g_get_tmp_dir(), g_strerror(errno));
}

struct input *input_create_temporary(const char *name, GError **error)
{
	int fd = draft_open_scratch();

	if (fd < 0) {
		temporary_error(name, error);
		return NULL;
	}
	return input_create(name, fd);
}

bool input_append(struct input *input, const void *bytes, size_t size, GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			TEMP_FAILURE_RETRY(write(input->fd, (const u8 *)bytes + done, size - done));

		if (count < 0)
			return temporary_error(input->name, error);
		done += count;
		input->size += count;
	}
	return true;
}

size_t input_read(const struct input *input, u64 offset, void *bytes, size_t size)
{
	size_t done = 0;

	size = offset < input->size ? MIN(size, input->size - offset) : 0;
	while (done < size) {
		ssize_t count = TEMP_FAILURE_RETRY(pread(input->fd, (u8 *)bytes + done, size - done,
							 input->start + offset + done));

		if (count <= 0)
			break;
		done += count;
	}
	return done;
}

/* Fill @block, unless the stream ends first. Returns the size, or -1. */
static ssize_t read_block(int fd, u8 *block)
{
	ssize_t size = 0, count = 1;

	while (count > 0 && size < INPUT_HEAD_SIZE) {
		count = TEMP_FAILURE_RETRY(read(fd, block + size, INPUT_HEAD_SIZE - size));
		size += count;
	}
	return count < 0 ? -1 : size;
}

static bool copy_stream(struct input *input, int fd, bool (*is_wanted)(struct cursor head),
			GError **error)
{
	g_autofree u8 *block = g_malloc(INPUT_HEAD_SIZE);

	for (bool is_head = true;; is_head = false) {
		ssize_t size = read_block(fd, block);

		if (size < 0)
			return error_set(error, "cannot read %s: %s", input->name,
					 g_strerror(errno));
		if (!input_append(input, block, size, error))
			return false;
		if (size < INPUT_HEAD_SIZE || (is_head && !is_wanted(cursor_over(block, size))))
			return true;
	}
}

static struct input *open_stream(const char *name, int fd, bool (*is_wanted)(struct cursor head),
				 GError **error)
{
	struct input *input = input_create_temporary(name, error);

	if (input && !copy_stream(input, fd, is_wanted, error))
		g_clear_pointer(&input, input_destroy);
	return input;
}

static struct input *open_fifo(const char *path, bool (*is_wanted)(struct cursor head),
			       GError **error)
{
	struct pollfd fifo = { open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), POLLIN };

	if (fifo.fd < 0) {
		error_set(error, "cannot open %s: %s", path, g_strerror(errno));
		return NULL;
	}
	/* After the wait, a read blocks only if the FIFO has a writer. */
	poll(&fifo, 1, FIFO_WRITER_WAIT_MS);
	fcntl(fifo.fd, F_SETFL, 0);
	struct input *input = open_stream(path, fifo.fd, is_wanted, error);

	close(fifo.fd);
	if (input && !input->size) {
		error_set(error, "%s is a pipe that nothing writes to; start its writer first",
			  path);
		g_clear_pointer(&input, input_destroy);
	}
	return input;
}

struct input *input_open(const char *path, bool (*is_wanted)(struct cursor head), GError **error)
{
	struct stat status;

	if (!strcmp(path, "-")) {
		if (!isatty(STDIN_FILENO))
			return open_stream("standard input", STDIN_FILENO, is_wanted, error);
		error_set(error,
			  "standard input is a terminal; pipe a recording in, or name a file");
		return NULL;
	}
	bool exists = !stat(path, &status);

	if (!exists && errno == ENOENT) {
		error_set(error,
			  "cannot open %s: %s; run `datatype-prof record` first, or name a "
			  "recording with -i",
			  path, g_strerror(ENOENT));
		return NULL;
	}
	if (exists && S_ISFIFO(status.st_mode))
		return open_fifo(path, is_wanted, error);
	return input_open_regular(path, error);
}

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *input_list_folder(const char *folder, const char *pattern)
{
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		if (g_regex_match_simple(pattern, name, G_REGEX_RAW, 0))
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	}
	g_ptr_array_sort(paths, compare_paths);
	return paths;
}

void window_clear(struct window *window)
{
	g_clear_pointer(&window->bytes, g_free);
	window->size = window->capacity = 0;
}

void window_fill(struct window *window, u64 offset, size_t size)
{
	size_t wanted = MIN(MAX(size, WINDOW_SIZE), MAX(window->input->size, 1));

	if (wanted > window->capacity) {
		window->capacity = wanted;
		window->bytes = g_realloc(window->bytes, window->capacity);
	}
	window->offset = offset;
	window->size = input_read(window->input, offset, window->bytes, window->capacity);
}
