"""The paper's claims on TAR, with gold descriptions in place of video."""
