#include "compiler/ptx/turns.h"

#define LAST_MEETING UINT32_MAX
enum { GIVES_WAY = 0, ROUNDS_BEFORE_GIVING_WAY = 1024 };
// Three words take turns to hold the earliest meeting: while one is read, the next is being written
// and the last is reset. Any two of their places give the third by XOR.
enum { FIRST_WORD = 4, SECOND_WORD = 8 };

static bool may_give_way(const wj_ptx_emitter *e) {
    return e->takes_turns && e->kernel_traits->may_wait;
}

void wj_ptx_start_turns(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    if (!e->takes_turns)
        return;
    wj_ptx_line(t, "st.shared.v4.u32 [wj_shared + %u], {-1, -1, -1, -1}", WJ_PTX_TURNS);
    wj_ptx_line(t, "mov.u32 %%turn, %u; mov.u32 %%last_turn, %u", FIRST_WORD, SECOND_WORD);
    wj_ptx_line(t, "mov.u32 %%patience, 0; mov.pred %%is_free, %s", wj_ptx_no);
    wj_ptx_line(t, "bar.sync 0");
}

static wj_ptx word_at(wj_ptx_text *t, wj_ptx place) {
    wj_ptx address = wj_ptx_fresh(t, WJ_PTX_B32);
    wj_ptx_line(t, "add.u32 %s, %%shared, %s", address, place);
    return wj_ptx_format(t, "[%s + %u]", address, WJ_PTX_TURNS);
}

static void take_turn(wj_ptx_emitter *e, uint32_t meeting) {
    wj_ptx_text *t = e->t;
    wj_ptx is_first = WJ_TEST(t, "setp.eq.u32", "%lane", "0");
    wj_ptx again = wj_ptx_label(t), done = wj_ptx_label(t);
    wj_ptx earliest = wj_ptx_fresh(t, WJ_PTX_B32), waits = wj_ptx_fresh(t, WJ_PTX_PREDICATE);
    wj_ptx_place(t, again);
    if (may_give_way(e))
        wj_ptx_line(t, "@%%is_free bra.uni %s", done);
    wj_ptx word = word_at(t, "%turn");
    if (meeting != LAST_MEETING)
        wj_ptx_line(t, "@%s red.shared.min.u32 %s, %u", is_first, word, meeting);
    wj_ptx_line(t, "bar.sync 0");
    wj_ptx_line(t, "ld.volatile.shared.u32 %s, %s", earliest, word);
    wj_ptx_line(t, "st.volatile.shared.u32 %s, -1", word_at(t, "%last_turn"));
    wj_ptx_line(t, "xor.b32 %%turn, %%turn, %%last_turn");
    wj_ptx_line(t, "xor.b32 %%last_turn, %%turn, %%last_turn");
    if (may_give_way(e)) {
        wj_ptx_line(t, "setp.eq.u32 %s, %s, %u", waits, earliest, GIVES_WAY);
        wj_ptx_line(t, "vote.sync.any.pred %%is_free, %s, -1", waits);
    }
    wj_ptx_line(t, "setp.lt.u32 %s, %s, %u", waits, earliest, meeting);
    wj_ptx_line(t, "vote.sync.any.pred %s, %s, -1", waits, waits);
    wj_ptx_line(t, "@%s bra.uni %s", waits, again);
    wj_ptx_place(t, done);
}

void wj_ptx_meet(wj_ptx_emitter *e, uint32_t meeting) {
    if (e->takes_turns)
        take_turn(e, meeting);
    else
        wj_ptx_line(e->t, "bar.sync 0");
}

void wj_ptx_barrier(wj_ptx_emitter *e) {
    wj_ptx_meet(e, LAST_MEETING);
    if (!may_give_way(e))
        return;
    wj_ptx_line(e->t, "@%%is_free bar.sync 0");
    wj_ptx_line(e->t, "mov.u32 %%patience, 0; mov.pred %%is_free, %s", wj_ptx_no);
}

void wj_ptx_give_way(wj_ptx_emitter *e) {
    if (may_give_way(e))
        take_turn(e, GIVES_WAY);
}

void wj_ptx_give_way_if_late(wj_ptx_emitter *e) {
    if (!may_give_way(e))
        return;
    wj_ptx back = wj_ptx_begin_cold_at_count(e, "%patience", ROUNDS_BEFORE_GIVING_WAY);
    take_turn(e, GIVES_WAY);
    wj_ptx_end_cold(e, back);
}
