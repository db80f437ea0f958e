/* The tables that say what an error means and how likely it is to be the cause. */
#pragma once

#include <glib.h>

/* From least to most likely. */
typedef enum {
    RANK_NONE,      /* no rule applies */
    RANK_NOISE,     /* says nothing: "The step failed." */
    RANK_FOLLOW_UP, /* raised because of another error: "X failed validation" */
    RANK_ASIDE,     /* a warning or printed output */
    RANK_VAGUE,     /* tells the kind of fault, but a better message usually comes with it */
    RANK_LATENT,    /* a real fault that a package often survives */
    RANK_UNKNOWN,   /* an error that no rule knows */
    RANK_GENERAL,   /* a cause, unless a more specific one comes with it */
    RANK_SPECIFIC,
    RANK_DECISIVE, /* as specific, and settles the category against other words and codes */
} Rank;

typedef enum {
    LINK_NONE,
    LINK_SUBJECT,       /* names the file or column that a bare reason elsewhere is about */
    LINK_LOST_PASSWORD, /* explains a login that fails later */
} Link;

typedef struct {
    const char *category; /* NULL if the rule only ranks */
    /* In a text rule, phrases as in phrases.h, which match at the start of a word and outside
     * quoted names; ^ is the start of the sentence. In a code rule, codes with a blank on each
     * side. */
    const char *keys;
    Rank rank;
    Link link;
} Rule;

/* clang-format off */
#define RULE(category, rank, keys) {category, keys, RANK_##rank, LINK_NONE}
#define LINKED_RULE(category, rank, link, keys) {category, keys, RANK_##rank, LINK_##link}
/* clang-format on */

/* Each list ends with an empty rule. */
extern const Rule access_rules[];
extern const Rule data_rules[];
extern const Rule package_rules[];
extern const Rule wrapper_rules[];
extern const Rule code_rules[];
