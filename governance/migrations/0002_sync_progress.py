from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("governance", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="cursor",
            name="percent_read",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="cursor",
            name="seconds_left",
            field=models.PositiveIntegerField(null=True),
        ),
    ]
