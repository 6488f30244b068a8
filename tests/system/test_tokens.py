"""A controller adds a token that it makes to those it knows, without reading them all again."""


def caller_status(api, token):
    return api.request("GET", "/v1/caller", None,
                       {"Authorization": f"Bearer {token['token']}"}).status


def test_making_a_token_hides_no_change_from_elsewhere(controller):
    def make(name):
        return controller.change("POST", "/v1/tokens", {"name": name, "role": "viewer"}, 201)

    first = make("first")
    controller.sql(f"UPDATE tokens SET revoked = now() WHERE id = {first['id']}")
    later = [make("second"), make("third")]
    assert [caller_status(controller, token) for token in (first, *later)] == [401, 200, 200]
    controller.change("DELETE", f"/v1/tokens/{later[1]['id']}")
    assert [caller_status(controller, token) for token in later] == [200, 401]
