import pytest

from tests.taxonomy.gallery import Gallery, captions


@pytest.fixture(scope="session")
def gallery():
    return Gallery(captions())


@pytest.fixture(scope="session")
def mined(gallery):
    return gallery.view()
