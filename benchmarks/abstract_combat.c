/* The package's alpha-beta in plain C, as a baseline: the same ranking of moves, the same incremental scores, and so
 * the same nodes and values. benchmarks/abstract_combat.py builds it with -O3. */
#include <stdint.h>

enum { UNITS = 8, DEFEND = 64, TOP_N = 1024, TENTHS = 10 };
#define INF ((int64_t)1 << 62)

typedef struct { int32_t hp; int8_t wait, target, order; } Unit;
typedef struct { Unit unit[2][UNITS]; } Position;
typedef struct { int64_t weight; int32_t attack, shield, counter, cooldown; } Kind;
typedef struct { int count; int64_t move[TOP_N], score[TOP_N]; } Ranking;
typedef struct { int count, orders[4], idle, other_aims; } Menu;

static Kind kind[2][UNITS];
static int size, defence, top_n;
static const int32_t *worth;
static int64_t nodes;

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

static inline void list_orders(const Position *p, int side) {
    int living = 0;
    for (int j = 0; j < size; j++) living |= (p->unit[!side][j].hp > 0) << j;
    for (int i = 0; i < size; i++) {
        const Unit *u = &p->unit[side][i];
        Menu *m = &menu[i];
        int aimed = u->target >= 0, can_fire = aimed && !u->wait, holds = aimed && u->wait, count = 0;
        int aims = u->hp ? living & ~(aimed << (u->target & 7)) : 0;
        m->idle = holds ? u->target : __builtin_ctz(aims | 256) & 7;
        m->other_aims = holds ? aims : aims & (aims - 1);
        if (can_fire) m->orders[count++] = u->target;
        if (aims || !can_fire) m->orders[count++] = m->idle;
        if (defence && u->hp && !u->wait) m->orders[count++] = DEFEND;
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
        return sign * fire_gain[i] + hit(p, !side, order, sign * kind[side][i].attack);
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
        int hit_back = kind[!side][target].counter * (p->unit[!side][target].order == DEFEND);
        int64_t idle = value(p, side, i, left);
        fire_gain[i] = value(p, side, i, left - hit_back) - idle;
        defend_gain[i] = value(p, side, i, left + kind[side][i].shield) - idle;
        score += idle;
    }
    return score;
}

static void rank_distinct(const Position *p, int side, int keep, int64_t enough) {
    list_orders(p, side);
    int64_t score = score_idle(p, side), move = 0, worst = -INF;
    int dial[UNITS] = {0}, kept = 0, i;
    for (i = 0; i < size; i++) {
        move |= (int64_t)menu[i].orders[0] << 8 * i;
        score += effect(p, side, i, menu[i].orders[0], 1);
    }
    do {
        if (score > worst) {
            int place = min(kept, keep - 1);
            for (; place && distinct.score[place - 1] < score; place--)
                distinct.score[place] = distinct.score[place - 1], distinct.move[place] = distinct.move[place - 1];
            distinct.score[place] = score, distinct.move[place] = move;
            kept = min(kept + 1, keep);
            if (score >= enough) break;
            if (kept == keep) worst = distinct.score[keep - 1];
        }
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
    distinct.count = kept;
}

static void rank_moves(const Position *p, int side, Ranking *r) {
    int count = 0;
    rank_distinct(p, side, top_n, INF);
    for (int k = 0; k < distinct.count && count < top_n; k++) {
        int first = count;
        r->move[count++] = distinct.move[k];
        for (int i = 0; i < size; i++) {
            if ((distinct.move[k] >> 8 * i & 0xFF) != menu[i].idle) continue;
            int so_far = count - first;
            for (int aims = menu[i].other_aims; aims && count < top_n; aims &= aims - 1) {
                int64_t change = (int64_t)(menu[i].idle ^ __builtin_ctz(aims)) << 8 * i;
                for (int v = 0; v < so_far && count < top_n; v++) r->move[count++] = r->move[first + v] ^ change;
            }
        }
        for (int v = first; v < count; v++) r->score[v] = distinct.score[k];
    }
    r->count = count;
}

/* Negamax. With an odd number of plies left, `side` replies to the orders that the other side has given. */
static int64_t search(Position *p, int side, int plies, int64_t alpha, int64_t beta) {
    nodes++;
    if (plies == 1) {
        rank_distinct(p, side, 1, beta);
        int moves = 1;
        if (distinct.score[0] < beta)
            for (int i = 0; i < size; i++) moves *= menu[i].count + __builtin_popcount(menu[i].other_aims);
        nodes += min(moves, top_n);
        return distinct.score[0];
    }
    if (plies % 2 == 0)
        for (int j = 0; j < size; j++) p->unit[!side][j].order = max(p->unit[!side][j].target, 0);
    Ranking r;
    Position after;
    rank_moves(p, side, &r);
    int64_t best = -INF;
    for (int k = 0; k < r.count && best < beta; k++) {
        for (int i = 0; i < size; i++) p->unit[side][i].order = r.move[k] >> 8 * i & 0xFF;
        if (plies % 2 == 0) best = max(best, -search(p, !side, plies - 1, -beta, -max(alpha, best)));
        else if (resolve(p, &after)) best = max(best, -search(&after, !side, plies - 1, -beta, -max(alpha, best)));
        else best = max(best, r.score[k]), nodes++;
    }
    return best;
}

/* Deepen from a symmetric start to `depth` rounds. Returns the last value and sets the count of nodes below the root. */
int64_t deepen(const int64_t (*units)[3], int count, int shield, int counter, int keep, int depth,
               const int32_t *worth_table, int64_t *nodes_out) {
    Position p = {0};
    size = count, defence = shield > 0, top_n = keep, worth = worth_table, nodes = 0;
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
