from tests.serve.conftest import filling, service, web  # noqa: F401
