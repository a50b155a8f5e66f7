"""A window for annotated pictures. It uses Tk, since OpenCV's headless build has no windows."""

import contextlib
import time

from PIL import Image, ImageOps

from ssd7_ffam_tf.errors import InputError

_SHARE_OF_SCREEN = 0.9


class WindowClosed(Exception):
    """The user closed the window, or pressed Q or Escape."""


class Window(contextlib.AbstractContextManager):
    def __init__(self) -> None:
        try:
            import tkinter

            from PIL import ImageTk
        except ImportError as error:
            raise InputError("--show needs Tk: sudo apt install python3-tk") from error
        try:
            self._root = tkinter.Tk()
        except tkinter.TclError as error:
            raise InputError(f"--show needs a desktop ({error}); use --output_dir or --json") from error
        self._to_photo = ImageTk.PhotoImage
        self._view = tkinter.Label(self._root, borderwidth=0)
        self._view.pack()
        self._key = tkinter.StringVar(self._root)
        self._closed = False
        self._root.bind("<Key>", lambda event: self._press(event.keysym))
        self._root.protocol("WM_DELETE_WINDOW", lambda: self._press("Escape"))

    def show(self, image: Image.Image, title: str, wait_for_key: bool) -> None:
        screen = self._root.winfo_screenwidth(), self._root.winfo_screenheight()
        room = int(screen[0] * _SHARE_OF_SCREEN), int(screen[1] * _SHARE_OF_SCREEN)
        if image.width > room[0] or image.height > room[1]:
            image = ImageOps.contain(image, room, Image.Resampling.BILINEAR)
        photo = self._to_photo(image)
        self._view.configure(image=photo)
        self._photo = photo  # Tk keeps no reference of its own
        self._root.title(title)
        self._key.set("")
        self._root.update()
        while wait_for_key and not self._key.get():
            time.sleep(0.02)  # Tk's own waiting does not see Ctrl-C
            self._root.update()
        if self._closed:
            raise WindowClosed

    def _press(self, key: str) -> None:
        self._key.set(key)
        self._closed |= key in ("q", "Q", "Escape")

    def __exit__(self, *_: object) -> None:
        self._root.destroy()
