"""How a request reaches a host: libcurl, DNS, the address guard and flow control."""
