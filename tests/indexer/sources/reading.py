"""Reads sources as the pipeline does, and makes small pictures."""

import pickle
import zipfile
from dataclasses import dataclass
from io import BytesIO

from PIL import Image

from indexer.record import LeftOut, Record, Reject
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.plan import plan


@dataclass
class Read:
    records: list[Record]
    rejects: list[Reject]
    passed: int

    @property
    def ids(self):
        return [record.id for record in self.records]

    @property
    def files(self):
        return [record.image_url.rpartition("/")[2] for record in self.records]


def read(*sources, workers=1, **options):
    pieces = plan([str(source) for source in sources], ReadOptions(**options), workers, "memory://spool")
    items = [item for piece in pickle.loads(pickle.dumps(pieces)) for item in piece.read()]
    return Read(
        [item for item in items if isinstance(item, Record)],
        [item for item in items if isinstance(item, Reject)],
        sum(item.count for item in items if isinstance(item, LeftOut)),
    )


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def picture(size=(60, 40), colour="teal", kind="JPEG", mode="RGB", **metadata):
    output = BytesIO()
    Image.new(mode, size, colour).save(output, kind, **metadata)
    return output.getvalue()


def xmp(properties):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/"
 xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/">
{properties}</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def xmp_list(name, *values):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{value}</rdf:li>' for value in values)}</rdf:Bag></{name}>"


def save_ods(path, sheet):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink"><office:body>'
            f'<office:spreadsheet><table:table table:name="Birds">{sheet}</table:table></office:spreadsheet>'
            "</office:body></office:document-content>",
        )
