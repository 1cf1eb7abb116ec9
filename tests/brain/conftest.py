import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from px0.ops import brain as operations


class Site(ThreadingHTTPServer):
    """Pages on loopback. yt-dlp reads an RSS feed as a playlist, and a `<video>` as a video."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.hits, self.hanging = {}, Counter(), set()
        self.closing = threading.Event()

    def put(self, path, content, media_type="text/html"):
        self.pages[path] = (media_type, content.encode() if isinstance(content, str) else content)
        return self.url + path

    def video(self, name, said):
        self.put(f"/{name}.vtt", f"WEBVTT\n\n00:00:01.000 --> 00:00:04.000\n{said}\n", "text/vtt")
        return self.put(f"/{name}", f"<html><title>{name}</title><body>{self.player(name)}</body></html>")

    def player(self, name):
        return f'<video src="/{name}.mp4"><track kind="subtitles" srclang="en" src="/{name}.vtt"></video>'

    def playlist(self, *names, path="/feed"):
        items = "".join(
            f"<item><title>Talk {name}</title><link>{self.url}/{name}</link>"
            "<pubDate>Tue, 03 Mar 2026 10:00:00 GMT</pubDate></item>"
            for name in names
        )
        feed = f'<?xml version="1.0"?><rss version="2.0"><channel><title>Talks</title>{items}</channel></rss>'
        return self.put(path, feed, "application/rss+xml")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        site.hits[path] += 1
        if path in site.hanging:
            site.closing.wait()
        elif path in site.pages:
            media_type, content = site.pages[path]
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(content)
        else:
            self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def brain(home):
    """The operations on the store of `home`, each with an access of its own."""

    class Brain:
        def __getattr__(self, name):
            def call(*arguments, **options):
                with home.access() as access:
                    return getattr(operations, name)(access, *arguments, **options)

            return call

        def paths(self, text):
            return [passage.path for passage in self.search(text)]

    return Brain()
