import pytest

from actrec.errors import ForbiddenOriginError
from service.live.origins import check_origin


def test_a_default_port_that_a_proxy_spells_out_is_the_same_origin_but_another_port_is_not():
    check_origin("https://Cam.example.com", host="cam.example.com:443", allowed=())
    with pytest.raises(ForbiddenOriginError, match="ACTREC_CORS_ORIGINS"):
        check_origin("https://cam.example.com", host="cam.example.com:8443", allowed=())


def test_a_star_admits_even_a_page_with_no_origin_of_its_own():
    check_origin("null", host="", allowed=("*",))
    with pytest.raises(ForbiddenOriginError):
        check_origin("null", host="", allowed=())
