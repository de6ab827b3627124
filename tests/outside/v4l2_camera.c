/* A USB camera for LD_PRELOAD: the kernel's side of Video4Linux, in the kernel's own structures.
 *
 * The device is the plain file $CAMERA_DEVICE, which mmap and poll treat well enough. The camera
 * offers one format, $CAMERA_FORMAT, at 320 by 240 whatever is asked, and sees the bytes of the file
 * $CAMERA_VIEW. Like some real ones, it begins with the last frame of its previous use, and then
 * with a damaged frame. It is also /dev/video2, and hides every other /dev/video.
 * If $CAMERA_PROGRAM is set, what that prints becomes the view at the start of each use.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 240, PADDING = 16, BUFFERS = 2, LENGTH = 1 << 18 };

static char frame[LENGTH];
static unsigned frame_bytes, sequence, queued[BUFFERS], streaming;

static int refuse(int error) {
    errno = error;
    return -1;
}

static unsigned format(void) {
    const char *name = getenv("CAMERA_FORMAT");
    return v4l2_fourcc(name[0], name[1], name[2], name[3]);
}

static int dequeue(int device, struct v4l2_buffer *buffer) {
    unsigned index = sequence % BUFFERS;
    if (!streaming || !queued[index]) return refuse(EINVAL);
    if (sequence > 1) {
        int view = open(getenv("CAMERA_VIEW"), O_RDONLY);
        frame_bytes = read(view, frame, LENGTH);
        close(view);
    }
    usleep(30000);
    if (pwrite(device, frame, frame_bytes, index * LENGTH) < 0) return -1;
    buffer->index = index;
    buffer->bytesused = frame_bytes;
    buffer->flags = sequence++ == 1 ? V4L2_BUF_FLAG_ERROR : 0;
    queued[index] = 0;
    return 0;
}

static int answer(int device, unsigned request, void *argument) {
    struct v4l2_capability *capability = argument;
    struct v4l2_fmtdesc *offer = argument;
    struct v4l2_pix_format *picture = &((struct v4l2_format *)argument)->fmt.pix;
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_QUERYCAP:
        memset(capability, 0, sizeof *capability);
        strcpy((char *)capability->card, "Desk Cam");
        capability->device_caps = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        capability->capabilities = capability->device_caps | V4L2_CAP_DEVICE_CAPS;
        return 0;
    case VIDIOC_ENUM_FMT:
        offer->pixelformat = format();
        return offer->index == 0 ? 0 : refuse(EINVAL);
    case VIDIOC_S_FMT:
        picture->pixelformat = format();
        picture->width = WIDTH;
        picture->height = HEIGHT;
        picture->bytesperline = format() == V4L2_PIX_FMT_MJPEG ? 0 : 2 * WIDTH + PADDING;
        picture->sizeimage = LENGTH;
        return 0;
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return ftruncate(device, BUFFERS * LENGTH);
    case VIDIOC_QUERYBUF:
        buffer->length = LENGTH;
        buffer->m.offset = buffer->index * LENGTH;
        return 0;
    case VIDIOC_QBUF:
        queued[buffer->index % BUFFERS] = 1;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(device, buffer);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        streaming = request == VIDIOC_STREAMON;
        sequence = 0;
        if (streaming && getenv("CAMERA_PROGRAM") && system("\"$CAMERA_PROGRAM\" >\"$CAMERA_VIEW\"")) return refuse(EIO);
        return 0;
    default:
        return refuse(ENOTTY);
    }
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (strcmp(path, "/dev/video2") == 0) path = getenv("CAMERA_DEVICE");
    if (strncmp(path, "/dev/video", strlen("/dev/video")) == 0) return refuse(ENOENT);
    int (*usual)(const char *, int, ...) = dlsym(RTLD_NEXT, "open64");
    return usual(path, flags, mode);
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    struct stat asked, camera;
    if (fstat(file, &asked) == 0 && stat(getenv("CAMERA_DEVICE"), &camera) == 0 && asked.st_ino == camera.st_ino &&
        asked.st_dev == camera.st_dev)
        return answer(file, request, argument);
    int (*usual)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    return usual(file, request, argument);
}
