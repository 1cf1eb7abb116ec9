"""A real `px0 ui` on a free port."""

import json
import subprocess

import httpx


class Served:
    def __init__(self, home):
        self.home = home
        self.process = home.spawn("ui", "--port", "0", "--json", stdout=subprocess.PIPE)
        self.greeting = json.loads(self.process.stdout.readline())
        self.url, self.token = self.greeting["url"], self.greeting["token"]
        self.bearer = {"Authorization": f"Bearer {self.token}"}
        self.stranger = httpx.Client(base_url=self.url, trust_env=False, timeout=90)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stranger.close()
        self.process.terminate()
        self.process.communicate(timeout=60)

    def get(self, path, **options):
        return self.stranger.get(path, headers=self.bearer, **options)

    def api(self, method, path, body=None, expect=None, **query):
        answer = self.stranger.request(method, f"/api/v1{path}", json=body, params=query, headers=self.bearer)
        assert answer.status_code == expect if expect else answer.is_success, (
            answer.status_code,
            answer.text,
        )
        return answer.json()
