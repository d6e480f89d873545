"""`picdex serve` with sources: the text is served first, and the pictures are seen meanwhile."""

import signal
import subprocess
import time
from contextlib import contextmanager

import httpx

from indexer.operations.seeing import LOOKING
from tests.made_up import EXAMPLES, PICDEX, collection


@contextmanager
def serving(folder):
    """Yields the process, a client, and what was printed up to the link."""
    command = [PICDEX, "serve", str(EXAMPLES / "gallery"), "--port", "0", "--encoder", "none", "--pixels"]
    # A shell's background job ignores Ctrl-C, and would pass that on.
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        try:
            said = said_until(process, "Serving at")
            with httpx.Client(base_url=said.split()[-1].partition("?")[0], timeout=60, trust_env=False) as client:
                yield process, client, said
        finally:
            process.kill()


def said_until(process, words):
    said = ""
    for line in process.stderr:
        said += line
        if words in line:
            return said
    raise AssertionError(said)


def penguin(client):
    return client.get("/api/images?q=penguin").json()["results"][0]


def test_the_link_comes_first_ctrl_c_stops_cleanly_and_the_next_start_finishes(tmp_path):
    with serving(tmp_path) as (process, client, said):
        assert "picture model" not in said and LOOKING not in said
        said_until(process, LOOKING)
        assert not penguin(client)["picture_seen"]
        assert "/by-picture" not in client.get("/").text
        process.send_signal(signal.SIGINT)
        last_words = process.communicate(timeout=60)[1]
        assert process.returncode in (0, 130) and "Traceback" not in last_words, last_words
    assert collection(tmp_path / "picdex-store").pictures_seen() == 0

    with serving(tmp_path) as (process, client, _):
        deadline = time.monotonic() + 300
        while not penguin(client)["picture_seen"]:
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert "/by-picture" in client.get("/").text
        assert "75 pictures seen" in said_until(process, "pictures seen")
