"""What tests share: small videos, loopback servers and ways to run the command."""
