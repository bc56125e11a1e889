"""Files and URLs, read as documents or claims."""
