"""Reads from and draws into a MRML scene, without Qt. Positions are LPS up to the moment they are drawn."""
