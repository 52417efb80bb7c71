"""The selections that the shared templates read. The gallery builds the same from the snapshot."""

RUN_CARD = """
  id state caseSlug caseVersion variantSlug modelId harness finishedAt
  score rating reviewCount correct fuel
  metrics { runTimeSeconds cost outputTokens }
"""
RUN_ROW = RUN_CARD + "variant { name caseVersion { name } }"

ASSESSMENT = "reviewedAt writeup ratings { domain rating } verdicts { id outcome note }"
REVIEW = ASSESSMENT + " rating score earnedWeight reviewer { username }"
MEDIA = "group name kind label url proofId verdictId index part"

CASE_CARD = "slug version name summary testType assetKind difficulty tags experimental"
CASE = f"""{CASE_CARD}
  canvas {{ width height background }}
  sequences {{ slug name frames fps }}
  errata {{ id title body severity date resolvedIn variant review excludeFromScore }}
"""
VARIANT = """
  slug name description totalWeight
  domains { id name description }
  checklist { id title text weight proof points { id title text weight scored proof } }
"""

RUN = f"""{RUN_CARD}
  startedAt publishedAt sourceRepo playableBuild commitId buildDigest record
  variant {{ {VARIANT} caseVersion {{ {CASE} }} }}
  reviews {{ {REVIEW} }}
  artifacts {{ media {{ {MEDIA} }} }}
"""

BOARD_ENTRY = """
  rank modelId score scoreLow scoreHigh tier fuel
  runCount failureCount medianCost medianRunTimeSeconds
"""
PASS_RATES = "id title models { modelId runCount passRate }"
MODEL_CARD = "id reliability { completed catastrophic timedOut harnessError hung }"
MODEL = f"""{MODEL_CARD}
  results {{ {BOARD_ENTRY} variant {{ slug name caseVersion {{ slug version name }} }} }}
"""

# The rest is the console's alone.
STANDING = "published withdrawn dismissed dismissalReason publishBlocker { code message }"
LISTED_RUN = f"{RUN_ROW} {STANDING} publication {{ status }}"

ERRAND = "status step attempts error requestedAt finishedAt requestedBy { username }"
REPORT = """
  repository sourceFileCount buildFileCount breaches notes keysToRotate { kind places }
  redacted { exit path kinds count }
  withheld { exit path kinds reason }
"""
PUBLICATION = f" publication {{ {ERRAND} onlyRemoves report {{ {REPORT} }} }}"
