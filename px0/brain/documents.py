"""The text of web pages and PDFs. Runs in the worker."""

import io
import re
from pathlib import Path, PurePosixPath

from px0.brain import passages
from px0.brain.addresses import Kind
from px0.brain.fetching import LARGEST_DOWNLOAD, Document, Other, check_size
from px0.errors import Px0Error

_LEAST_ARTICLE = 1000
"""A page with a subtitled video and fewer characters than this is there for the video."""


def read_file(path: Path) -> Document:
    check_size(path.stat().st_size)
    content = path.read_bytes()
    return _with_text(
        _pdf(content, path.stem) if path.suffix.lower() == ".pdf" else _page(content, path.stem)
    )


def read_url(url: str) -> Document | Other:
    from px0.actions import http

    response, content = http.send(http.Request("GET", url, {}), 30, limit=LARGEST_DOWNLOAD)
    if not response.is_success:
        raise Px0Error(http.status_of(response))
    media_type = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    if media_type.startswith(("audio/", "image/", "video/")):
        raise Px0Error(f"it is {media_type}, which has no text")
    name = PurePosixPath(response.url.path).stem or response.url.host
    if content.startswith(b"%PDF-"):
        return _with_text(_pdf(content, name))
    if "html" not in media_type and re.search(rb"<rss[\s>]", content[:2000]):
        return Other(Kind.PLAYLIST)
    if "html" in media_type:
        page = _page(
            content.decode(response.charset_encoding, "replace") if response.charset_encoding else content,
            name,
        )
        is_player = len(page.text) < _LEAST_ARTICLE and re.search(rb"(?i)<track\s", content)
        return Other(Kind.VIDEO) if is_player else _with_text(page)
    text = passages.decode(content.decode(response.charset_encoding or "utf-8", "replace").encode())
    if text is None:
        raise Px0Error(f"it is {media_type}, not a page, a PDF or text")
    return _with_text(Document(passages.title_of(text) or name, text))


def _with_text(document: Document) -> Document:
    if not document.text.strip():
        raise Px0Error(
            "it has no text; use OCR on a scan, --as video for a video, or save the page from a browser"
        )
    return document


def _page(html: bytes | str, name: str) -> Document:
    import trafilatura

    text = trafilatura.extract(html, output_format="markdown", include_comments=False)
    about = trafilatura.extract_metadata(html, extensive=False)
    return Document(about.title or name, text or "", about.date, about.author)


def _pdf(content: bytes, name: str) -> Document:
    import pypdf

    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        pages = [page.extract_text().strip() for page in reader.pages]
    except pypdf.errors.FileNotDecryptedError:
        raise Px0Error("the PDF needs a password; add an unlocked copy") from None
    except pypdf.errors.PyPdfError as error:
        raise Px0Error(f"it is not a readable PDF ({error})") from None
    text = "\n\n".join(f"## Page {number}\n\n{page}" for number, page in enumerate(pages, 1) if page)
    about = reader.metadata or pypdf.DocumentInformation()
    made = re.match(r"D:(\d{4})(\d\d)(\d\d)", str(about.creation_date_raw))
    return Document(
        str(about.title or "").strip() or name,
        text.encode(errors="replace").decode(),  # Fonts' tables can give half of a surrogate pair.
        "-".join(made.groups()) if made else None,
        str(about.author or "") or None,
    )
