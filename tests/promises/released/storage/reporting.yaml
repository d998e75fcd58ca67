kind: bucket
stage: out
name: Finance
description: What finance reads
metadata: {team: finance}
share: {projects: [2]}
protect: true
ignore: [/metadata/team]
