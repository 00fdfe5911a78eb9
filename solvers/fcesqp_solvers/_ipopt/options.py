"""Our defaults for IPOPT. The user's own options take precedence."""

from typing import Any

from .._minimise.engine import Run

# The ordering QAMD expects dense rows. Left to choose, MUMPS calls METIS, and the METIS in
# CasADi's wheel is licensed for research only.
NO_METIS = {"mumps_pivot_order": 6}
_ALWAYS = {
    **NO_METIS,
    "option_file_name": "",  # a stray ipopt.opt must not change the answer
    "sb": "yes",  # no banner
    "linear_solver": "mumps",
    "tol": 1e-7,
    "constr_viol_tol": 1e-7,
    "acceptable_constr_viol_tol": 1e-6,
}
_LEAN_ALGEBRA = {
    "mumps_scaling": 0,
    "mumps_permuting_scaling": 0,
    "mumps_pivtol": 1e-10,
    "mumps_mem_percent": 50,
    "nlp_scaling_method": "none",
    "fast_step_computation": "yes",
    "perturb_always_cd": "yes",  # a row sum can then be a pivot, and stays out of the dense part
}
_WARM = {
    "warm_start_init_point": "yes",
    "warm_start_bound_push": 1e-12,
    "warm_start_bound_frac": 1e-12,
    "warm_start_slack_bound_push": 1e-7,
    "warm_start_slack_bound_frac": 1e-7,
    "warm_start_mult_bound_push": 1e-12,
}
_FREE_BARRIER = {"mu_strategy": "adaptive", "adaptive_mu_globalization": "never-monotone-mode"}
_QUICK = {
    **_FREE_BARRIER,
    # Mehrotra's predictor and corrector, at full length.
    "mu_oracle": "probing",
    "corrector_type": "affine",
    "alpha_for_y": "bound-mult",  # all multipliers take the same step, as in linear programming
    "accept_every_trial_step": "yes",
    "min_refinement_steps": 0,
}
# The run ends at the "acceptable" test: feasible, near the bounds, and no longer improving.
_UNTIL_SETTLED = {
    "acceptable_tol": 1e20,
    "acceptable_dual_inf_tol": 1e20,
    "acceptable_obj_change_tol": 3e-6,
    "acceptable_iter": 3,
}
_SMOOTHED = {**_FREE_BARRIER, **_UNTIL_SETTLED, "nlp_scaling_method": "none"}


def default_options(asked: Run, log: bool) -> dict[str, Any]:
    options: dict[str, Any] = {
        **_ALWAYS,
        "print_level": 5 if log else 0,
        # Terms such as log P are undefined just outside the bounds.
        "bound_relax_factor": 0.0 if asked.program.curved else 1e-10,
    }
    if asked.multipliers is not None:
        options |= {**_WARM, "mu_init": asked.barrier}
    match asked.pace:
        case "cold":
            return options | {"mu_strategy": "adaptive"}
        case "careful":  # one reduction of the barrier then reaches the tolerance
            return options | _LEAN_ALGEBRA | {"mu_superlinear_decrease_power": 1.7}
        case "quick":
            options |= {"tol": asked.tolerance, "dual_inf_tol": asked.tolerance}
            if asked.program.curved:  # the slope of p log p near 0 settles long after the objective
                options |= _UNTIL_SETTLED | {"acceptable_iter": 1}
                options |= {"acceptable_compl_inf_tol": asked.gap}
            return options | _LEAN_ALGEBRA | _QUICK | {"compl_inf_tol": asked.gap}
        case "smoothed":
            options |= {"obj_scaling_factor": asked.magnify}
            return options | _SMOOTHED | {"acceptable_compl_inf_tol": 0.1 * asked.barrier}
