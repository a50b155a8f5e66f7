"""USB and Raspberry Pi cameras, always giving their newest frame."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.video import Frame

DEFAULT_SIZE = (640, 480)
PATIENCE_SECONDS = 10.0
_Read = Callable[[], np.ndarray | None]  # the next RGB frame, or None if the camera has gone


class Camera(contextlib.AbstractContextManager):
    """Iterate for frames. A thread reads all the time, so a slow consumer skips frames and never lags.

    `name` is "camera", "camera:N" or a device's path for USB, and "picamera" or "picamera:N" for Picamera2.
    """

    def __init__(self, name: str, size: tuple[int, int] = DEFAULT_SIZE) -> None:
        self._name = name
        self._newest: Frame | None = None
        self._failure: Exception | None = None
        self._closing = False
        self._news = threading.Condition()
        self._device = contextlib.ExitStack()
        connect = _pi_camera if name.startswith("picamera") else _usb_camera
        read = self._device.enter_context(connect(name, size))
        self._reader = threading.Thread(target=self._keep_reading, args=(read,), daemon=True)
        self._reader.start()

    def __iter__(self) -> Iterator[Frame]:
        while True:
            with self._news:
                self._news.wait_for(lambda: self._newest or self._failure, PATIENCE_SECONDS)
                frame, self._newest = self._newest, None
            if frame is None:
                raise InputError(
                    f"{self._name}: the camera stopped sending frames; check its cable and its power"
                ) from self._failure
            yield frame

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._reader.join(PATIENCE_SECONDS)

    def _keep_reading(self, read: _Read) -> None:
        # This thread closes the device too, since closing it during a read can crash the driver's library.
        with self._device:
            try:
                number, start = 0, 0.0
                while not self._closing:
                    if (pixels := read()) is None:
                        raise EOFError
                    now = time.monotonic()
                    start = start or now
                    with self._news:
                        self._newest = Frame(pixels, number, now - start)
                        self._news.notify()
                    number += 1
            except Exception as error:  # handed to the consumer's thread
                with self._news:
                    self._failure = error
                    self._news.notify()


def _number(name: str) -> int:
    return int(name.partition(":")[2] or 0)


@contextlib.contextmanager
def _usb_camera(name: str, size: tuple[int, int]) -> Iterator[_Read]:
    backend = cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY
    capture = cv2.VideoCapture(name if name.startswith("/") else _number(name), backend)

    def read() -> np.ndarray | None:
        was_read, pixels = capture.read()
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if was_read else None

    try:
        if not capture.isOpened():
            raise InputError(
                f"{name}: cannot open the camera. Is it plugged in and free, and are you in the group "
                "'video'? A camera on a Raspberry Pi's ribbon cable is 'picamera'."
            )
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        yield read
    finally:
        capture.release()


@contextlib.contextmanager
def _pi_camera(name: str, size: tuple[int, int]) -> Iterator[_Read]:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # ValueError: a part of it was built for another NumPy
        raise InputError(
            f"{name}: cannot import Picamera2 ({error}). Run 'sudo apt install python3-picamera2', make the "
            "environment with --system-site-packages, and keep the system's NumPy."
        ) from error
    with contextlib.ExitStack() as cleanup:
        try:
            camera = Picamera2(_number(name))
            cleanup.callback(camera.close)
            cleanup.callback(camera.cancel_all_and_flush)  # close would wait behind a capture that timed out
            # libcamera's BGR888 is red first in memory.
            camera.configure(camera.create_video_configuration(main={"size": size, "format": "BGR888"}))
            camera.start()
        except (IndexError, RuntimeError) as error:
            raise InputError(
                f"{name}: cannot open the camera ({error}); try 'rpicam-hello --list-cameras'"
            ) from error
        yield lambda: camera.capture_array("main", wait=PATIENCE_SECONDS)
