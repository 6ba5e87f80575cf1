"""Signing in and starting a job through a TLS proxy on loopback."""

import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from chromium import shown_job, take_refusals, watched_page
from playwright.sync_api import expect


class Proxy(BaseHTTPRequestHandler):
    """Passes `Host` on and names the scheme, as the manual asks."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = HTTPConnection("127.0.0.1", self.server.upstream)
        headers = {**self.headers, "X-Forwarded-Proto": "https"}
        upstream.request(self.command, self.path, body, headers)
        reply = upstream.getresponse()
        content = reply.read()
        upstream.close()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = forward


@contextmanager
def tls_proxy(folder, port):
    pem = folder / "proxy.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run(["openssl", *request, "-keyout", pem, "-out", pem], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.socket = context.wrap_socket(
            proxy.socket, server_side=True, do_handshake_on_connect=False
        )
        proxy.upstream = port
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        yield f"https://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl on the PATH")
def test_the_link_and_the_token_sign_in_behind_a_tls_proxy(browser, site, tmp_path):
    with (
        tls_proxy(tmp_path, site.port) as url,
        watched_page(browser, url, ignore_https_errors=True) as page,
    ):
        page.goto(site.run("token", "--link", url).stdout.strip())
        expect(page.locator(".snippets pre")).to_contain_text(f"--server {url}")
        [cookie] = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

        page.context.clear_cookies()
        page.reload()
        page.get_by_label("Token").fill(site.token)
        page.keyboard.press("Enter")
        page.get_by_label("Steps").fill("20")
        page.get_by_role("button", name="Find the learning rate").click()
        assert shown_job(page, site).state == "succeeded"
        take_refusals(page)
        assert (page.errors, page.strays) == ([], [])
