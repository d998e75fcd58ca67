"""Reads one folder of a git repository at one ref. Nothing is checked out, so no hook or filter of git's runs."""

import io
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote

from kbc_iac.engine.load.module_manifest import MANIFEST_FILE
from kbc_iac.files.read_files import comparable_name, is_reserved_on_windows
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, fatal
from kbc_iac.model.progress import step
from kbc_iac.syntax.printable_text import short_list, shortened

MAX_DOWNLOAD_BYTES = 256 * 2**20
MAX_MODULE_BYTES = 32 * 2**20
MAX_MODULE_FILES = 2000
TIMEOUT = 300  # seconds, for each run of git

_URL = re.compile(r"(?P<scheme>[a-z+]+)://(?:(?P<login>[^/?#]*)@)?(?P<place>[^?#]*)(?P<rest>.*)", re.I)
_SSH_SHORTHAND = re.compile(r"(?:[^/:@]+@)?[^/:@]{2,}:(?!:)[^@]*")  # one letter before the colon is a drive
_NOT_A_REF = re.compile(r"^[-+]|[\s:*?\[\\^~]|\.\.|@\{|^$")
_NOT_PORTABLE = re.compile(r'[\\:*?"<>|]|[. ]$|^$|(?i:^git~\d)')
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# Inside a git hook these are set, and would send the download into the user's own repository.
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|\w*OBJECT_DIRECTOR\w+|SHALLOW_FILE|QUARANT\w+)"
)
_LOGIN_HINT = (
    "check the URL. git may not ask questions here, so a private repository needs "
    "a credential helper, or an SSH key and a known host"
)
_SMALLER_HINT = "keep the module in a folder of its own in a small repository, or copy it by hand"


@dataclass(frozen=True)
class Remote:
    """A repository's address. Only git gets it as it was given."""

    given: str = field(repr=False)
    public: str  # without credentials
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def without_secrets(self, text: str) -> str:
        for secret in sorted({*self.secrets, *map(unquote, self.secrets)} - {""}, key=len, reverse=True):
            text = text.replace(secret, "***")
        return text


class Download(NamedTuple):
    commit: str
    files: dict[str, bytes]  # by their path in the module


class _Entry(NamedTuple):
    mode: str
    object_id: str
    size: int


def parse_remote(url: str) -> Remote:
    """Checks a repository's address, and sets its credentials apart. No error repeats it: it may hold a password."""
    hint = "write https://HOST/PATH, git@HOST:PATH or a folder; a folder whose name starts with - as ./-NAME"
    if url.isprintable() and (parts := _URL.fullmatch(url)):
        scheme, login, place, rest = (text or "" for text in parts.groups())
        if scheme == "file" and not login:
            return Remote(url, url)
        if "@" in place + rest:
            hint = "give the tag with --ref; in a password, write / as %2F, ? as %3F and # as %23"
        elif scheme in ("https", "http", "ssh", "git") and place and "-" not in (place[0], login[:1]):
            user, _, password = login.partition(":")
            # Over HTTP, a token often stands in the place of the user, or in the query.
            is_plain_user = scheme == "ssh" and user
            secrets = (login, password, rest[1:]) if password or not is_plain_user else ()
            return Remote(url, f"{scheme}://{f'{user}@' if is_plain_user else ''}{place}", secrets)
    elif url.isprintable() and url[:1] not in ("", "-"):
        is_folder = not re.match(r"[^/\\]{2,}:", url)
        if is_folder or (_SSH_SHORTHAND.fullmatch(url) and "@-" not in url):
            return Remote(url, url)
    raise fatal("invalid-source", "that is not the address of a git repository", hint)


def check_ref(ref: str) -> None:
    if _NOT_A_REF.search(ref) or not ref.isprintable():
        hint = "give a tag, a branch or a whole commit id, such as --ref v1.2.0"
        raise fatal("invalid-source", f'"{ref}" is not the name of a tag', hint)


def is_portable(name: str) -> bool:
    """Says whether every system can have a file of this name. It rules out `..` too."""
    return name.isprintable() and not (_NOT_PORTABLE.search(name) or is_reserved_on_windows(name))


def download(remote: Remote, ref: str, path: str, start: Path, environ: Mapping[str, str]) -> Download:
    """Downloads the module in the folder `path`, which is "" for the top. A relative URL starts at `start`."""
    with (
        step("Downloading the module"),
        TemporaryDirectory(prefix="kbc-iac-", ignore_cleanup_errors=True) as scratch,
    ):
        git = _Git(Path(scratch), start, remote, environ)
        commit = git.fetch(ref)
        entries = _module_entries(git.entries(commit), path, f"{remote.public} at {ref}")
        files = dict(zip(entries, git.contents(list(entries.values())), strict=True))
    for file, content in files.items():
        if content.startswith(b"version https://git-lfs.github.com/spec/"):
            raise _unusable(file, "is stored in Git LFS", "commit the file itself")
    return Download(commit, files)


def _module_entries(everything: Mapping[str, _Entry], path: str, where: str) -> dict[str, _Entry]:
    """Picks the files of one folder, and raises unless they make a module that can be copied anywhere."""
    prefix = f"{path}/" if path else ""
    for file, entry in everything.items():
        if prefix.startswith(f"{file}/") and not entry.mode.startswith("100"):
            _check_is_file(file, entry)
    if prefix + MANIFEST_FILE not in everything:
        raise _no_module(everything, path, where)
    inside = {
        file.removeprefix(prefix): entry for file, entry in everything.items() if file.startswith(prefix)
    }
    # Files such as .gitattributes and .gitignore are the repository's, and could hide an upgrade from review.
    entries = {file: entry for file, entry in inside.items() if "/.git" not in f"/{file}".lower()}
    if len(entries) > MAX_MODULE_FILES or sum(entry.size for entry in entries.values()) > MAX_MODULE_BYTES:
        message = f"the module has more than {MAX_MODULE_FILES:,} files or {MAX_MODULE_BYTES // 2**20} MB"
        raise fatal("too-large", message, _SMALLER_HINT)
    spellings: dict[str, str] = {}
    for file, entry in entries.items():
        _check_is_file(file, entry)
        names = file.split("/")
        if not all(map(is_portable, names)):
            raise _unusable(file, "has a name that some systems do not allow", "rename it")
        for part in ("/".join(names[:depth]) for depth in range(1, len(names) + 1)):
            if (other := spellings.setdefault(comparable_name(part), part)) != part:
                raise _unusable(part, f'and "{other}" are one name on Windows and macOS', "rename one")
    return entries


def _check_is_file(file: str, entry: _Entry) -> None:
    if entry.mode == "120000":
        raise _unusable(file, "is a symbolic link", "put what it leads to in its place")
    if entry.mode == "160000":
        raise _unusable(file, "is a submodule", "put its files in its place")


def _unusable(file: str, complaint: str, remedy: str) -> KbcIacError:
    hint = f"ask the module's author to {remedy}, or copy the module by hand"
    return fatal("unusable-module", f'in the repository, "{file}" {complaint}', hint)


def _no_module(everything: Mapping[str, _Entry], path: str, where: str) -> KbcIacError:
    modules = [file.rpartition("/")[0] or "." for file in everything if file.split("/")[-1] == MANIFEST_FILE]
    if path and not any(file.startswith(f"{path}/") for file in everything):
        message = f'{where} has no folder "{path}"'
    else:
        message = f"{where} has no {MANIFEST_FILE} " + (f'in "{path}"' if path else "at its top")
    if not modules:
        return fatal("no-module", message, "it has no module at all; check the URL and --ref")
    return fatal("no-module", message, f"choose a module with --path: {short_list(modules)}")


class _Git:
    """Runs git on a bare repository in a scratch folder, within limits of time and disk space."""

    def __init__(self, scratch: Path, start: Path, remote: Remote, environ: Mapping[str, str]) -> None:
        self._scratch = scratch
        self._start = start
        self._remote = remote
        self._environ = {
            "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
            **{name: value for name, value in environ.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(name)},
            **_NO_PROMPTS,
            "GIT_DIR": str(scratch / "repository"),
            "LC_ALL": "C",  # its messages are read below
        }

    def fetch(self, ref: str) -> str:
        """Fetches one commit without its history, and returns its id."""
        self._run("init", "--bare", "--quiet", "--template=")
        try:
            self._run("fetch", "--quiet", "--depth=1", "--no-tags", "--keep", "--", self._remote.given, ref)
        except KbcIacError as failure:
            if re.search("couldn't find remote ref|not our ref|unadvertised object", str(failure)):
                raise self._unknown_ref(ref) from None
            raise
        return self._run("rev-parse", "--verify", "FETCH_HEAD^{commit}").decode().strip()

    def entries(self, commit: str) -> dict[str, _Entry]:
        entries = {}
        for line in self._run("ls-tree", "-r", "-l", "-z", "--full-tree", commit).split(b"\0")[:-1]:
            details, _, file = line.decode(errors="surrogateescape").partition("\t")
            mode, _, object_id, size = details.split()
            entries[file] = _Entry(mode, object_id, int(size) if size.isdigit() else 0)
        return entries

    def contents(self, entries: list[_Entry]) -> list[bytes]:
        wanted = "".join(f"{entry.object_id}\n" for entry in entries)
        output = io.BytesIO(self._run("cat-file", "--batch", stdin=wanted))
        contents = []
        for entry in entries:
            output.readline()  # a header
            contents.append(output.read(entry.size + 1)[:-1])
        return contents

    def _unknown_ref(self, ref: str) -> KbcIacError:
        listing = self._run("ls-remote", "--tags", "--refs", "--sort=-v:refname", "--", self._remote.given)
        tags = re.findall(r"\trefs/tags/(.*)", listing.decode(errors="replace"))
        no_tags = "it has no tags; give a branch or a whole commit id"
        listed = f"its tags are {short_list(tags)}" if tags else no_tags
        message = f'{self._remote.public} has no tag, branch or commit "{ref}"'
        return fatal("unknown-ref", message, did_you_mean(ref, tags, listed))

    def _run(self, *arguments: str, stdin: str = "") -> bytes:
        # The streams are files in the scratch folder, so that the limit on its size covers them too.
        given, output, errors = (self._scratch / name for name in ("stdin", "stdout", "stderr"))
        given.write_bytes(stdin.encode())
        line = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments]
        with given.open("rb") as source, output.open("wb") as out, errors.open("wb") as err:
            try:
                process = subprocess.Popen(
                    line,
                    cwd=self._start,
                    env=self._environ,
                    stdin=source,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,  # without a terminal, ssh cannot ask for a password either
                )
            except OSError as failure:
                hint = "install git and put it on the PATH, or copy the module by hand"
                raise fatal("git-failed", f"git cannot be started: {failure.strerror}", hint) from None
            self._wait(process)
        if process.returncode:
            text = errors.read_text("utf-8", "replace").replace(self._remote.given, self._remote.public)
            cause = shortened(" ".join(self._remote.without_secrets(text).split()), 500)
            raise fatal("git-failed", f"git cannot read {self._remote.public}: {cause}", _LOGIN_HINT)
        return output.read_bytes()

    def _wait(self, process: "subprocess.Popen[bytes]") -> None:
        deadline = time.monotonic() + TIMEOUT
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                if self._bytes_used() > MAX_DOWNLOAD_BYTES:
                    message = f"{self._remote.public} is larger than {MAX_DOWNLOAD_BYTES // 2**20} MB"
                    raise fatal("too-large", message, _SMALLER_HINT)
                if process.returncode is None and time.monotonic() > deadline:
                    message = f"git did not finish reading {self._remote.public} in {TIMEOUT} seconds"
                    raise fatal("git-failed", message, "check the network, and try again")
        finally:
            if process.poll() is None:
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)  # with its helpers, such as ssh
                process.wait()

    def _bytes_used(self) -> int:
        total = 0
        for folder, _, names in os.walk(self._scratch):
            for name in names:
                with suppress(FileNotFoundError):  # git renames its temporary files
                    total += Path(folder, name).stat().st_size
        return total
