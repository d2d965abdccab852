from django.db import models


class CachedAnswer(models.Model):
    """One judge's answer to one advisory question. The key is a hash, so no evidence is kept."""

    key = models.CharField(max_length=64, primary_key=True)
    answer = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)
