"""The numbered notebooks as one HTML paper, with the code hidden. The page needs no other file."""

from compendium.paper.page import write_paper

__all__ = ["write_paper"]
