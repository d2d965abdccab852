"""Request handling that the pages and the API share: lookups, paging, form fields, errors and limits."""
