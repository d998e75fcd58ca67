kind: bucket
stage: out # with the file's name, this gives the id out.c-shop
description: What the reports are built from. The nightly flow fills it.
