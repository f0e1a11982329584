use weir_interp::Range;

use crate::{load, outputs};

/// The widths of the channels to and from a kernel that answers four values at a time.
fn widths(exchange: &str) -> Vec<u32> {
    let server = "#pragma OPENCL EXTENSION cl_intel_channels : enable
        channel int there __attribute__((depth(4))), back __attribute__((depth(4)));
        #define FOUR _Pragma(\"unroll\") for (int k = 0; k < 4; k++)
        #define ASK write_channel_intel(there, in[4 * i + k])
        #define TAKE out[4 * i + k] = read_channel_intel(back)
        __attribute__((autorun, max_global_work_dim(0))) kernel void server() {
            FOUR write_channel_intel(back, read_channel_intel(there) ^ k);
        }";
    let source = load(server, &format!("for (int i = 0; i < n; i++) {{ {exchange} }}"), &[]);
    let normalised = weir_opt::normalise(&source).unwrap();
    assert!(outputs(&source, Range::TASK) == outputs(&normalised, Range::TASK));
    normalised.channels.values().map(|channel| channel.width).collect()
}

#[test]
fn unrolled_ends_widen_a_channel() {
    assert_eq!(widths("FOUR ASK; FOUR TAKE;"), [128, 128]);
}

#[test]
fn a_question_that_awaits_its_answer_goes_alone() {
    assert_eq!(widths("FOUR { ASK; TAKE; }"), [32, 32]);
    assert_eq!(widths("FOUR if (k != n) ASK; FOUR if (k == n) ASK; FOUR TAKE;"), [32, 32]);
}
