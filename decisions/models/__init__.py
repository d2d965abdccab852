"""What judges were asked outside the chain, and what they answered."""

from decisions.models import cascade as cascade
