"""Which split a word, a folder's name or a file's name stands for."""

import functools
import re
from collections.abc import Sequence

_SPLIT_OF_WORD = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "eval", "evaluation", "minival"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_WORD = re.compile(rf"(?<![a-z])({'|'.join(_SPLIT_OF_WORD)})(?:set|data|images?|imgs?|labels?)?(?![a-z])")


def split_named(word: str) -> str | None:
    """The split that `word` is the name of, as `Valid` is of val."""
    return _SPLIT_OF_WORD.get(word.strip().lower())


@functools.lru_cache(maxsize=4096)
def split_mentioned(name: str) -> str | None:
    """The split in a name such as `obj_train_data` or `instances_val2017`."""
    splits = {_SPLIT_OF_WORD[word] for word in _WORD.findall(name.lower())}
    if splits == {"train", "val"}:
        return "train"
    return splits.pop() if len(splits) == 1 else None


def split_of_path(parts: Sequence[str]) -> str | None:
    """The outermost plain name wins (`val/train/` holds trains), then the innermost mention."""
    splits = (*map(split_named, parts), *map(split_mentioned, reversed(parts)))
    return next(filter(None, splits), None)
