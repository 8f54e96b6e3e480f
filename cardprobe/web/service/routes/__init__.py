"""One router a module. `app.ROUTERS` lists them."""
