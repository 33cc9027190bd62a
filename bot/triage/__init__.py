"""The one pipeline from a thread to a reply, which every interface calls."""
