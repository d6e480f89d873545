"""Records that each stand for a kind of trouble."""

AWKWARD_IDS = [
    "a/b.jpg",
    "dog-0/related",
    "50% off?#1",
    "a%2Fb",
    ".",
    "..",
    "$.",
    "../x",
    "猫 & dog+",
    "https://x.example/a?b=c",
]
MARKUP = '<script>document.title="broken"</script><img src=x onerror=alert(1)> "quagga" {{ 7*7 }}'


def special_records():
    yield from ({"id": f"tie-{number}", "title": "lighthouse"} for number in range(45))
    for host in ["art.example", "www.art.example", "smart.example"]:
        yield {"id": host, "title": "mosaic", "image_url": f"https://{host}/mosaic.jpg"}
    yield {"id": "vase", "title": "Blue vase", "valuation": "umpteen guineas", "medium": "porcelain"}
    yield from ({"id": id, "title": f"Walrus {number}"} for number, id in enumerate(AWKWARD_IDS))
