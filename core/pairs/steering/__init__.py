"""The subdomain that an analyst steers to, and how well a text fits it."""
