import pytest

from tests.taxonomy.gallery import captions, shared_gallery


@pytest.fixture(scope="session")
def gallery():
    return shared_gallery(*captions(), method="default")


@pytest.fixture(scope="session")
def mined(gallery):
    return gallery.view()
