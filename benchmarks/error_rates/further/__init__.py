"""The claims that rest on further fits of the recommended trial. Each module can be named as `further.MODULE`."""
