/* The package's alpha-beta in plain C, as a baseline: the same ranking of moves, the same incremental scores and the
 * same memo, and so the same nodes and values. benchmarks/abstract_combat.py builds it with -O3. */
#include <stdint.h>

enum { UNITS = 8, DEFEND = 64, TOP_N = 1024, TENTHS = 10, SLOTS = 1 << 14, ROOM = 1 << 16 };
enum { ALL, UNDOMINATED, REPLIES };
#define INF ((int64_t)1 << 62)

typedef struct { int32_t hp; int8_t wait, target, order; } Unit;
typedef struct { Unit unit[2][UNITS]; uint64_t key; } Position;
typedef struct { int64_t weight; int32_t attack, shield, counter, cooldown; } Kind;
typedef struct { int count; int64_t move[TOP_N], score[TOP_N]; } Ranking;
typedef struct { int count, orders[4], idle, other_aims; } Menu;

static Kind kind[2][UNITS];
static int size, defence, top_n;
static const int32_t *worth;
static int64_t nodes;
static uint64_t lot;

static Menu menu[UNITS];
static Ranking distinct;
static int64_t fire_gain[UNITS], defend_gain[UNITS], enemy_left[UNITS], enemy_value[UNITS];
static int attackers[UNITS];

static inline int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int fires(const Unit *u) { return (u->order == u->target) & (u->wait == 0); }

static int resolve(const Position *p, Position *after) {
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < size; i++)
            after->unit[s][i].hp = p->unit[s][i].hp + kind[s][i].shield * (p->unit[s][i].order == DEFEND);
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < size; i++) {
            const Unit *u = &p->unit[s][i];
            Unit *next = &after->unit[s][i];
            int shoots = fires(u), defends = u->order == DEFEND;
            if (shoots) {
                after->unit[!s][u->order].hp -= kind[s][i].attack;
                if (p->unit[!s][u->order].order == DEFEND) next->hp -= kind[!s][u->order].counter;
            }
            next->wait = shoots || defends ? kind[s][i].cooldown : max(u->wait - 1, 0);
            next->target = defends ? u->target : u->order;
        }
    int standing = 0;
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < size; i++) {
            int hp = min(after->unit[s][i].hp, p->unit[s][i].hp);
            after->unit[s][i].hp = hp >= TENTHS ? hp : 0;
            standing |= (hp >= TENTHS) << s;
        }
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < size; i++) {
            Unit *u = &after->unit[s][i];
            if (u->target >= 0 && (!u->hp || !after->unit[!s][u->target].hp)) u->target = -1;
        }
    return standing == 3;
}

static inline void list_orders(const Position *p, int side, int which) {
    int living = 0, attacked = 0;
    for (int j = 0; j < size; j++) {
        living |= (p->unit[!side][j].hp > 0) << j;
        attacked |= !p->unit[!side][j].wait << (p->unit[!side][j].order & 7);
    }
    for (int i = 0; i < size; i++) {
        const Unit *u = &p->unit[side][i];
        Menu *m = &menu[i];
        int aimed = u->target >= 0, can_fire = aimed && !u->wait, holds = aimed && u->wait, count = 0;
        int aims = u->hp ? living & ~(aimed << (u->target & 7)) : 0;
        m->idle = holds ? u->target : __builtin_ctz(aims | 256) & 7;
        m->other_aims = holds ? aims : aims & (aims - 1);
        int idles = aims || !can_fire, defends = defence && u->hp && !u->wait;
        if (which != ALL) {
            int free_shot = can_fire && (!defence || (which == REPLIES && p->unit[!side][u->target].order != DEFEND));
            defends &= which != REPLIES || !free_shot || attacked >> i & 1;
            idles &= !(defends || free_shot);
        }
        if (can_fire) m->orders[count++] = u->target;
        if (idles) m->orders[count++] = m->idle;
        if (defends) m->orders[count++] = DEFEND;
        m->count = count;
    }
}

static inline int64_t value(const Position *p, int side, int i, int64_t left) {
    return kind[side][i].weight * worth[max(0, min(left, p->unit[side][i].hp))];
}

static inline int64_t hit(const Position *p, int side, int j, int64_t damage) {
    int64_t before = enemy_value[j];
    enemy_value[j] = value(p, side, j, enemy_left[j] -= damage);
    return before - enemy_value[j];
}

static inline int64_t effect(const Position *p, int side, int i, int order, int sign) {
    if (order == DEFEND) {
        int64_t change = sign * defend_gain[i];
        for (int bits = attackers[i]; bits; bits &= bits - 1)
            change += hit(p, !side, __builtin_ctz(bits), sign * kind[side][i].counter);
        return change;
    }
    if (order == p->unit[side][i].target && !p->unit[side][i].wait)
        return sign * fire_gain[i] * defence + hit(p, !side, order, sign * kind[side][i].attack);
    return 0;
}

static inline int64_t score_idle(const Position *p, int side) {
    int64_t score = 0;
    int incoming[UNITS] = {0};
    for (int i = 0; i < UNITS; i++) attackers[i] = 0;
    for (int j = 0; j < size; j++) {
        const Unit *e = &p->unit[!side][j];
        if (fires(e)) incoming[e->order] += kind[!side][j].attack, attackers[e->order] |= 1 << j;
        enemy_left[j] = e->hp + kind[!side][j].shield * (e->order == DEFEND);
        score -= enemy_value[j] = value(p, !side, j, e->hp);
    }
    for (int i = 0; i < size; i++) {
        int left = p->unit[side][i].hp - incoming[i], target = p->unit[side][i].target & 7;
        int64_t idle = value(p, side, i, left);
        score += idle;
        if (!defence) continue;
        int hit_back = kind[!side][target].counter * (p->unit[!side][target].order == DEFEND);
        fire_gain[i] = value(p, side, i, left - hit_back) - idle;
        defend_gain[i] = value(p, side, i, left + kind[side][i].shield) - idle;
    }
    return score;
}

static inline void give_orders(Position *p, int side, int64_t move) {
    for (int i = 0; i < size; i++) p->unit[side][i].order = move >> 8 * i & 0xFF;
}

static inline void carry_on(Position *p, int side) {
    for (int i = 0; i < size; i++) p->unit[side][i].order = max(p->unit[side][i].target, 0);
}

static inline void insert(int place, int64_t move, int64_t score) {
    for (; place && distinct.score[place - 1] < score; place--)
        distinct.score[place] = distinct.score[place - 1], distinct.move[place] = distinct.move[place - 1];
    distinct.score[place] = score, distinct.move[place] = move;
}

static int64_t score_moves(const Position *p, int side, int which, int64_t floor, int64_t enough) {
    list_orders(p, side, which);
    int64_t score = score_idle(p, side), move = 0, best = -INF;
    int dial[UNITS] = {0}, kept = 0, i;
    for (i = 0; i < size; i++) {
        move |= (int64_t)menu[i].orders[0] << 8 * i;
        score += effect(p, side, i, menu[i].orders[0], 1);
    }
    do {
        best = max(best, score);
        if (score >= enough) break;
        if (which != REPLIES && score > floor) insert(kept++, move, score);
        for (i = 0; i < size; i++) {
            if (menu[i].count == 1) continue;
            int old = menu[i].orders[dial[i]];
            dial[i] = dial[i] + 1 < menu[i].count ? dial[i] + 1 : 0;
            int new = menu[i].orders[dial[i]];
            move ^= (int64_t)(old ^ new) << 8 * i;
            score += effect(p, side, i, old, -1);
            score += effect(p, side, i, new, 1);
            if (dial[i]) break;
        }
    } while (i < size);
    if (which != REPLIES) distinct.count = kept;
    return best;
}

static inline int64_t ticket(int64_t move, int side) {
    uint64_t mixed = ((move << 1 | side) ^ lot) * 0x9E3779B97F4A7C15u;
    return (mixed ^ mixed >> 32) * lot;
}

static void select_moves(int side, Ranking *r) {
    static int64_t variants[46656], tickets[TOP_N];
    int count = 0, tied_from = 0;
    for (int k = 0; k < distinct.count; k++) {
        if (k && distinct.score[k] < distinct.score[k - 1]) {
            if (count == top_n) break;
            tied_from = count;
        }
        int listed = 1;
        variants[0] = distinct.move[k];
        for (int i = 0; i < size; i++) {
            if ((distinct.move[k] >> 8 * i & 0xFF) != menu[i].idle) continue;
            for (int aims = menu[i].other_aims, so_far = listed; aims; aims &= aims - 1) {
                int64_t change = (int64_t)(menu[i].idle ^ __builtin_ctz(aims)) << 8 * i;
                for (int v = 0; v < so_far; v++) variants[listed++] = variants[v] ^ change;
            }
        }
        for (int v = 0; v < listed; v++) {
            int64_t drawn = ticket(variants[v], side);
            if (count < top_n) r->score[count++] = distinct.score[k];
            else if (drawn >= tickets[count - 1]) continue;
            int place = count - 1;
            for (; place > tied_from && tickets[place - 1] > drawn; place--)
                tickets[place] = tickets[place - 1], r->move[place] = r->move[place - 1];
            tickets[place] = drawn, r->move[place] = variants[v];
        }
    }
    r->count = count;
}

static void rank_moves(Position *p, int side, int replies, Ranking *r) {
    if (!replies) carry_on(p, !side);
    score_moves(p, side, ALL, -INF, INF);
    if (!replies && defence) {
        for (int k = 0; k < distinct.count; k++) {
            int64_t move = distinct.move[k], floor = k >= top_n ? distinct.score[top_n - 1] - 1 : -INF;
            if (distinct.score[k] <= floor) break;
            give_orders(p, side, move);
            insert(k, move, -score_moves(p, !side, REPLIES, -INF, -floor));
        }
        list_orders(p, side, ALL);
    }
    select_moves(side, r);
}

static int64_t best_blind(Position *p, int side, int64_t alpha, int64_t beta) {
    carry_on(p, !side);
    if (!defence) return score_moves(p, side, REPLIES, alpha, INF);
    score_moves(p, side, UNDOMINATED, alpha, INF);
    int64_t best = alpha;
    for (int k = 0; k < distinct.count && distinct.score[k] > best && best < beta; k++) {
        give_orders(p, side, distinct.move[k]);
        best = max(best, -score_moves(p, !side, REPLIES, -INF, -best));
    }
    return best;
}

typedef struct { uint64_t key; int64_t low, high; } Slot;
static Slot slots[SLOTS];
static int64_t written, kept_moves[ROOM], kept_scores[ROOM];

static inline uint64_t mixed(uint64_t key, uint64_t question) {
    key = (key ^ question) * 0x9E3779B97F4A7C15u;
    return key ^ key >> 32;
}

static inline uint64_t hash(const Position *p) {
    uint64_t key = lot;
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < size; i++) {
            const Unit *u = &p->unit[s][i];
            key = (key ^ (u->hp ? u->hp << 7 | u->wait << 4 | (u->target & 7) << 1 : 0)) * 0x9E3779B97F4A7C15u;
            key ^= key >> 29;
        }
    return key;
}

static inline void recall_ranking(Position *p, int side, int replies, Ranking *r) {
    int64_t committed = 0;
    for (int j = 0; replies && j < size; j++)
        committed |= (int64_t)(p->unit[!side][j].hp ? p->unit[!side][j].order : 0) << 8 * j;
    uint64_t key = mixed(p->key, (replies ? committed + 2 : 1) << 1 | side);
    Slot *slot = &slots[key % SLOTS];
    if (slot->key == key && slot->low + ROOM >= written) {
        r->count = slot->high - slot->low;
        for (uint64_t k = 0, at = slot->low; k < r->count; k++, at++)
            r->move[k] = kept_moves[at % ROOM], r->score[k] = kept_scores[at % ROOM];
        return;
    }
    rank_moves(p, side, replies, r);
    *slot = (Slot){key, written, written + r->count};
    for (uint64_t k = 0, at = written; k < r->count; k++, at++)
        kept_moves[at % ROOM] = r->move[k], kept_scores[at % ROOM] = r->score[k];
    written = slot->high;
}

static inline int64_t recall_best(Position *p, int side, int64_t alpha, int64_t beta) {
    uint64_t key = mixed(p->key, side);
    Slot *slot = &slots[key % SLOTS];
    if (slot->key != key) *slot = (Slot){key, -INF, INF};
    else if (slot->low >= beta || slot->low == slot->high) return slot->low;
    else if (slot->high <= alpha) return slot->high;
    int64_t best = best_blind(p, side, alpha, beta);
    if (best > alpha) slot->low = best;
    if (best < beta) slot->high = best;
    return best;
}

/* The moves that a side searches. */
static inline int count_moves(const Position *p, int side) {
    int enemies = 0, count = 1;
    for (int j = 0; j < size; j++) enemies += p->unit[!side][j].hp > 0;
    for (int i = 0; i < size; i++) count *= p->unit[side][i].hp ? enemies + (defence && !p->unit[side][i].wait) : 1;
    return min(count, top_n);
}

/* Negamax. With an odd number of plies left, `side` replies to the orders that the other side has given. */
static int64_t search(Position *p, int side, int plies, int64_t alpha, int64_t beta) {
    nodes++;
    if (plies % 2 == 0) p->key = hash(p);
    if (plies == 2) { /* the last round: count the nodes that a visit in ranked order would enter */
        int64_t best = recall_best(p, side, alpha, beta);
        nodes += 1 + (best > alpha ? count_moves(p, !side) : 1) + (best >= beta ? 0 : 2 * (count_moves(p, side) - 1));
        return best;
    }
    Ranking r;
    Position after;
    recall_ranking(p, side, plies % 2, &r);
    int64_t best = -INF;
    for (int k = 0; k < r.count && best < beta; k++) {
        give_orders(p, side, r.move[k]);
        if (plies % 2 == 0) best = max(best, -search(p, !side, plies - 1, -beta, -max(alpha, best)));
        else if (resolve(p, &after)) best = max(best, -search(&after, !side, plies - 1, -beta, -max(alpha, best)));
        else best = max(best, r.score[k]), nodes++;
    }
    return best;
}

/* Deepen from a symmetric start to `depth` rounds. Returns the last value and sets the count of nodes below the root. */
int64_t deepen(const int64_t (*units)[3], int count, int shield, int counter, int keep, int depth,
               uint64_t drawn_lot, const int32_t *worth_table, int64_t *nodes_out) {
    Position p = {0};
    size = count, defence = shield > 0, top_n = keep, worth = worth_table, nodes = 0, lot = drawn_lot;
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < size; i++) {
            int attack = units[i][1], cooldown = units[i][2];
            kind[s][i] = (Kind){attack * 840 / (cooldown + 1), attack * TENTHS, attack * shield, attack * counter, cooldown};
            p.unit[s][i] = (Unit){units[i][0] * TENTHS, 0, -1, 0};
        }
    int64_t result = 0;
    for (int d = 1; d <= depth; d++) result = search(&p, 0, 2 * d, -INF, INF);
    *nodes_out = nodes - depth;
    return result;
}
