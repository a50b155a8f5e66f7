"""Model files whose answers are known, and stand-ins for cameras."""

import time

import numpy as np

from ssd7_ffam_tf.export.packaging import package
from tests.export.colour_model import colour_heads, colour_spec, paint

RED_CELL = paint([(1, 2, 0)])
RED_BOX = [16, 32, 32, 48]


def write_model(path, target="litert", offsets=(0, 0, 0, 0), **changes):
    spec = colour_spec(**changes)
    path.write_bytes(package(colour_heads(spec, target == "micro", offsets), spec, target))
    return path


def usb_camera(frames=10**9):
    """A class to stand for cv2.VideoCapture. It sees RED_CELL, and is unplugged after `frames`."""

    class Capture:
        released = False
        sent = 0

        def __init__(self, device, backend):
            Capture.device = device

        def isOpened(self):
            return frames > 0

        def set(self, setting, value):
            return True

        def read(self):
            time.sleep(0.002)
            if Capture.sent == frames:
                return False, None
            Capture.sent += 1
            return True, np.ascontiguousarray(RED_CELL[..., ::-1])

        def release(self):
            Capture.released = True

    return Capture


def pi_camera(frames=10**9):
    """A class to stand for Picamera2, with its byte orders, and its wait behind a capture that timed out."""

    class Picamera2:
        closed = False

        def __init__(self, camera_num=0):
            self.number = [0][camera_num]
            self.left = frames
            self.started = self.stuck = False

        def create_video_configuration(self, main):
            return {"main": {"format": "XBGR8888", **main}}

        def configure(self, configuration):
            self.channels = {"BGR888": [0, 1, 2], "RGB888": [2, 1, 0]}[configuration["main"]["format"]]

        def start(self):
            self.started = True

        def capture_array(self, name="main", wait=None):
            assert self.started
            time.sleep(0.002)
            self.left -= 1
            if self.left < 0:
                self.stuck = True
                raise TimeoutError
            return RED_CELL[..., self.channels]

        def cancel_all_and_flush(self):
            self.stuck = False

        def close(self):
            Picamera2.closed = not self.stuck

    return Picamera2
